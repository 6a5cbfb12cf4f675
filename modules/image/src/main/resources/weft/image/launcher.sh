#!/bin/sh
# Runs the weft command on the Java runtime beside this file. Options for it go in JDK_JAVA_OPTIONS.
self=$0
if [ -L "$self" ]; then self=$(readlink -f "$self"); fi
case $self in */*) ;; *) self=./$self ;; esac
exec "${self%/*}/java" --enable-native-access=weft.cli --module weft.cli/weft.cli.Main "$@"
