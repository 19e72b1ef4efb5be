# The analytes paper's analyses on a simulated cohort of its shape.
extends: analytes_svm_rfe.yaml
title: Blood analytes with SVM-RFE, on simulated patients
simulate: analytes
