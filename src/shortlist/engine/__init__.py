"""The compiled core: it gathers evidence, chooses what to evaluate and decides what is proven.

Compiled code checks no bounds, so everything that enters here was validated in `question`.
"""
