#!/bin/bash
cp src/read/digest/testdata/*.digest "$1"
