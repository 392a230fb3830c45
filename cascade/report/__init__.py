"""The table and the page that describe a run or an ablation."""
