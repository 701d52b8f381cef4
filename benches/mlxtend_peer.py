"""mlxtend as a peer, apart from the others because it takes seconds to import."""

import pandas as pd
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder
from peers import Rows


def rules(confidence: float, rows: Rows, supp: int, zmin: int) -> int:
    """Computes only the measures that `mine_rules` gives. `supp` is PyFIM's: minus a count."""
    onehot = pd.DataFrame(TransactionEncoder().fit_transform(rows))
    frequent = fpgrowth(onehot, min_support=(-supp - 0.5) / len(rows))
    measures = ["support", "confidence", "lift", "leverage", "conviction"]
    return len(association_rules(frequent, min_threshold=confidence, return_metrics=measures))
