"""What agents have used, and how well each model does: running totals, and the report made from them."""
