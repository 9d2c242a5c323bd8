"""Files and frames to cells: `sources` give a relation, `engines` run SQL on it, and the rest counts."""
