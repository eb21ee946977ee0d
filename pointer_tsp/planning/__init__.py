"""Time windows, vehicles, pickups and prizes: reading them, planning, and checking the plan."""
