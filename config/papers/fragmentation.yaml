# Fragments of miRNA libraries and an LSTM, for multiple sclerosis and rheumatoid arthritis: Ex01 to Ex10.
# docs/papers/fragmentation.md says how to fill in the sheet's `label`, `subject` and `prep`.
#
# bloodmark init PRJNA594317 PRJNA588268 PRJNA514238 --out study
# bloodmark run --config config/papers/fragmentation.yaml --samples study/samples.tsv --out study/results
title: Fragments of miRNA libraries in multiple sclerosis and rheumatoid arthritis

# The paper counts files, so each run is a sample. Its subject keeps it with the other runs of that person.
columns: {sample: run, subject: subject, batch: bioproject}

models: [lda_rf]
validation: {folds: 10, repeats: 10, if_too_small: report}
leaky:
  - {scheme: holdout, test_size: 0.3, repeats: 10}
  - {scheme: kfold, folds: 10, repeats: 10}

analyses:
  ex01:
    classes: &dataset_vi {MS: [before, MS], treated: after, control: MS_control}
    fragments: &sweep {sweep: [0.1, 0.2, 0.3, 0.4]}
    brief: true
  ex02:
    classes: &dataset_i {RA: RA, control: RA_control, synthetic: [A, B, C, D, E]}
    fragments: *sweep
    brief: true
  ex03:
    classes: *dataset_i
    fragments: &first_fifth {size: 0.2, use: 1}
  ex04_nebnext: {classes: *dataset_i, subset: {prep: NEBNext}, fragments: *first_fifth, brief: true}
  ex04_nextflex: {classes: *dataset_i, subset: {prep: NEXTflex}, fragments: *first_fifth, brief: true}
  ex05_nebnext:
    classes: &mixes {A: A, B: B, C: C, D: D, E: E}
    subset: {prep: NEBNext}
    fragments: *first_fifth
    brief: true
  ex05_nextflex: {classes: *mixes, subset: {prep: NEXTflex}, fragments: *first_fifth, brief: true}
  ex06:
    classes: {before: before, after: after}
    positive: before
    fragments: *first_fifth
  ex07: {classes: *dataset_vi, fragments: *first_fifth}
  ex08: {classes: *dataset_vi, models: lstm, brief: true}
  ex09:
    classes: *dataset_vi
    models: lstm
    fragments: {size: 0.2, use: all, sweep: [0.1, 0.2, 0.3]}
    brief: true
  # No experiment of the paper, but its only comparison of MS with controls from one laboratory.
  dataset_iii:
    classes: {MS: MS, control: MS_control}
    brief: true

# `printed` holds the values in the paper's text and tables. Those that only its plots show are not copied.
figures:
  - name: figure01
    caption: "Figure 1. The files of Dataset I by class."
    show: classes
    series: {analysis: ex03, title: Dataset I, printed: {RA: 6, control: 6, synthetic: 30}}
  - name: figure02
    caption: "Figure 2. The files of Dataset II, before and after treatment."
    show: classes
    series: {analysis: ex06, title: Dataset II, printed: {before: 105, after: 110}}
  - name: figure03
    caption: "Figure 3. The files of Dataset III by class."
    show: classes
    series: {analysis: dataset_iii, title: Dataset III, printed: {MS: 12, control: 12}}
  - name: figure04
    caption: "Figure 4. The files of Dataset VI, which joins II and III. All its controls come from III."
    show: classes
    series: {analysis: ex07, title: Dataset VI, printed: {MS: 117, treated: 110, control: 12}}
  - name: figure09
    caption: "Figure 9. Each sub-dataset of Dataset VI (Ex01). The paper finds DS1 best at every size."
    show: sub_datasets
    metrics: accuracy
    series: {analysis: ex01, title: Dataset VI}
  - name: figure10
    caption: "Figure 10. The first sub-dataset of Dataset VI by fragment size (Ex01)."
    show: sizes
    metrics: accuracy
    series: {analysis: ex01, title: Dataset VI, printed: {"0.2": 0.964}}
  - name: figure11
    caption: "Figure 11. The first sub-dataset of Dataset I by fragment size (Ex02)."
    show: sizes
    metrics: accuracy
    series: {analysis: ex02, title: Dataset I}
  - name: figure12
    caption: "Figure 12. RA, control and synthetic samples (Ex03). Always guessing synthetic is 71% accurate."
    metrics: &five [sensitivity, specificity, precision, accuracy, f1]
    series: &ex03
      analysis: ex03
      title: "Ex03: both kits"
      printed: {sensitivity: 0.927, specificity: 0.928, precision: 0.948, accuracy: 0.957, f1: 0.952}
  - name: figure13
    caption: "Figure 13. RA, control and synthetic samples of each kit (Ex04)."
    metrics: *five
    series:
      - &ex04_nebnext {analysis: ex04_nebnext, title: "Ex04: NEBNext"}
      - &ex04_nextflex {analysis: ex04_nextflex, title: "Ex04: NEXTflex"}
  - name: figure14
    caption: "Figure 14. The synthetic mixes A to E (Ex05). A mix is one subject, so no split can be grouped."
    metrics: *five
    series:
      - &ex05_nebnext {analysis: ex05_nebnext, title: "Ex05: NEBNext"}
      - &ex05_nextflex {analysis: ex05_nextflex, title: "Ex05: NEXTflex"}
  - name: figure15
    caption: "Figure 15. Ex03, Ex04 and Ex05 together."
    metrics: accuracy
    series:
      - {<<: *ex03, printed: {accuracy: 0.957}}
      - *ex04_nebnext
      - *ex04_nextflex
      - *ex05_nebnext
      - *ex05_nextflex
  - name: figure16
    caption: "Figure 16. Multiple sclerosis (Ex06 to Ex08). Ex06 detects treatment, not disease."
    metrics: *five
    series:
      - {analysis: ex06, title: "Ex06: Model I, Dataset II"}
      - analysis: ex07
        title: "Ex07: Model I, Dataset VI"
        printed: {sensitivity: 0.946, specificity: 0.947, precision: 0.956, accuracy: 0.968, f1: 0.961}
      - analysis: ex08
        title: "Ex08: Model II, Dataset VI"
        printed: {sensitivity: 0.664, specificity: 0.664, precision: 0.661, accuracy: 0.68, f1: 0.678}
  - name: figure17
    caption: "Figure 17 and Table 5. Model II on every fragment (Ex09): 2,390, 1,195 and 717 rows in the paper."
    show: sizes
    metrics: accuracy
    series: {analysis: ex09, title: Dataset VI, printed: {"0.1": 0.61, "0.2": 0.72, "0.3": 0.65, "1": 0.68}}
  - name: figure18
    caption: "Figure 18. Time on Dataset VI (Ex10). Model I trims whole files first; `reads.first` avoids that."
    show: times
    series:
      - {analysis: ex01, title: Model 0, printed: {minutes: 97}}
      - {analysis: ex07, title: Model I, printed: {minutes: 75}}
      - {analysis: ex08, title: Model II, printed: {minutes: 600}}
      - {analysis: ex09, title: Model II on fragments, printed: {minutes: 370}}
  - name: figure19
    caption: "Figure 19. The three models on Dataset VI, and the two accuracies that the paper cites."
    metrics: accuracy
    series:
      - {analysis: ex01, title: Model 0, printed: {accuracy: 0.965}}
      - {analysis: ex07, title: Model I, printed: {accuracy: 0.965}}
      - {analysis: ex09, title: Model II, printed: {accuracy: 0.72}}
      - {title: "Cited, average", printed: {accuracy: 0.77}}
      - {title: "Cited, highest", printed: {accuracy: 0.91}}
