name: Pull request
description: Coding, which lands through a pull request even where other tasks land directly.
extends: coding
mergeStrategy: pull-request
