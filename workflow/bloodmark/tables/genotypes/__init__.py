"""Tables of HLA alleles and KIR genes."""
