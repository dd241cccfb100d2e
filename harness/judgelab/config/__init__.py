"""Study and rubric files: YAML in, validated settings out."""
