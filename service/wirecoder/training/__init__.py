"""What people have taught: facts in the training topic, and each replica's copy of them."""
