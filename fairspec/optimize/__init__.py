"""What fairness costs: the best objective at each tolerance."""
