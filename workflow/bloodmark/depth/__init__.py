"""Fragments of each library: how many reads are enough?"""
