"""`python -m polars_itemsets` is the `itemsets` command."""

from polars_itemsets.cli import main

if __name__ == "__main__":
    main()
