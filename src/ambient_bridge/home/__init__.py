"""The home's vocabulary: entities, kinds, actions, names and periods. No I/O."""
