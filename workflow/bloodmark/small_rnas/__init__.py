"""Small RNAs by name: the reference, the matching of inserts to it, and the tables of counts."""
