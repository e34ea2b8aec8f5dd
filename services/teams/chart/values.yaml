# A team's name, to its cpu and memory.
teams: {}
