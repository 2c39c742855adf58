"""The same answers for agents and for fleets. Nothing here acts: that stays with a person."""
