# A small simulated study: two samples from each of 24 subjects, two library kits, ten planted miRNAs.
title: Demo study
simulate: demo
models: [auto, lda_rf]
validation:
  repeats: 3
