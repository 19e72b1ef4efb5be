# The analytes paper's analyses on a simulated cohort of its shape.
extends: analytes_svm_rfe.yaml
title: Blood analytes with SVM-RFE, on simulated patients
simulate: analytes

# Only to keep the run short. On real data, leave the permutation test on.
audit: {permutations: 0}
validation: {jobs: 2}
