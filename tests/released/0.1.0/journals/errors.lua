return { old = 2, new = 1 }
