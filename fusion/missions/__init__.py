"""A goal as a tree of milestones, slices and features, which is built, validated and mended by tasks."""
