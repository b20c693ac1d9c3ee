"""Follow what descends from the bridge's writes in the hub, and answer the guard's questions about it."""
