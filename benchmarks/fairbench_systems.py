"""FairBench on classes, or on the top of a ranking. Usage: fairbench_systems.py (classes | ranking) PATH."""

import sys

import fairbench as fb
import pandas as pd

job, path = sys.argv[1:]
frame = pd.read_csv(path, usecols=["race", *(["truth", "guess"] if job == "classes" else ["repaid", "relevance"])])
groups = fb.Dimensions(fb.categories @ frame["race"])
if job == "classes":
    labels = {"predictions": fb.categories @ frame["guess"], "labels": fb.categories @ frame["truth"]}
    found = fb.reports.pairwise(
        sensitive=groups, measures=[fb.measures.tpr, fb.measures.ppv, fb.measures.acc], **labels
    )
else:
    ranked = {"scores": frame["relevance"].to_numpy(), "labels": frame["repaid"].to_numpy(), "top": len(frame) // 10}
    found = fb.reports.pairwise(sensitive=groups, measures=[fb.measures.tophr, fb.measures.toprec], **ranked)
print(found.to_dict())
