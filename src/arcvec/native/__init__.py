"""All that is about the machine: compilation, SIMD, random numbers, threads."""
