"""What a target that is a number needs of its own: a goal, methods, intervals and a learner."""
