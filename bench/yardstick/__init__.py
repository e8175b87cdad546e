"""Measures a JDK beside HotSpot 25. A speed-up is reference / ours, so above 1 is better."""
