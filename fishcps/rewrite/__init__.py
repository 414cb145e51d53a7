"""Source-to-source transformations: @tailrec, derive, and the compiler that they share."""
