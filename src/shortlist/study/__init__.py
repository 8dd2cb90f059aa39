"""A running study: tickets, their order, failures and the budget."""
