# The counts paper's analysis on a simulated cohort of its shape.
extends: mirna_counts_mlp.yaml
title: Blood miRNA counts with an MLP, on simulated children
simulate: mirna_counts

analyses:
  main:
    panel:
      # The first 12 are planted in PedMS, and the next 3 are the other arms of planted miRNAs.
      expert: [
        sim-miR-1-5p, sim-miR-6-5p, sim-miR-11-5p, sim-miR-16-5p, sim-miR-21-5p, sim-miR-26-5p, sim-miR-31-5p,
        sim-miR-36-5p, sim-miR-41-5p, sim-miR-46-5p, sim-miR-51-5p, sim-miR-56-5p, sim-miR-71-3p, sim-miR-81-3p,
        sim-miR-91-3p, sim-miR-3-3p, sim-miR-13-3p, sim-miR-23-3p, sim-miR-33-3p, sim-miR-43-3p, sim-miR-53-3p,
        sim-miR-63-3p, sim-miR-73-3p, sim-miR-83-3p, sim-miR-93-3p, sim-miR-103-3p, sim-miR-113-3p,
        sim-miR-123-3p, sim-miR-133-3p, sim-miR-143-3p, sim-miR-153-3p, sim-miR-163-3p, sim-miR-173-3p,
        sim-miR-183-3p, sim-miR-193-3p, sim-miR-203-3p, sim-miR-213-3p, sim-miR-223-3p, sim-miR-233-3p,
        sim-miR-243-3p, sim-miR-253-3p, sim-miR-263-3p,
      ]
