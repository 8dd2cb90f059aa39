"""The one reading of what is proven, in data and in words. Every view is made from it."""
