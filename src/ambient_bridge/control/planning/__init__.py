"""What every part of the write path shares: a request, its context, its steps and the judged plan."""
