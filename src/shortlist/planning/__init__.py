"""What a study will cost, found by simulating the real engine before anything is paid for."""
