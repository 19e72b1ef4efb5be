# The HLA and KIR paper's analyses on a simulated cohort of its design.
extends: hla_kir.yaml
title: HLA and KIR risk trees, on simulated people
simulate: hla_kir
