#!/bin/sh
# Runs the weft command on the Java runtime beside this file. Options for it go in JDK_JAVA_OPTIONS.

# The JVM's own files would take the numbers of closed standard descriptors, and be read or written in their place.
# Each gets /dev/null, opened the wrong way round, so that using it fails as using a closed descriptor does.
true 9>&2 || exec 2</dev/null
{ true 9<&0; } 2>&- || exec 0>/dev/null
{ true 9>&1; } 2>&- || exec 1</dev/null

self=$0
if [ -L "$self" ]; then self=$(readlink -f "$self"); fi
case $self in */*) ;; *) self=./$self ;; esac
bin=${self%/*}

# Commands that end at once start from the cache. Those that move data do not, since its profiles are not theirs.
# Nor does a JVM with options from outside: an agent or another archive would rule it out.
case $1:$JAVA_TOOL_OPTIONS$JDK_JAVA_OPTIONS$_JAVA_OPTIONS in
info: | doctor: | run: | completion: | --version: | --help:)
  exec "$bin/java" -XX:AOTCache="$bin/../lib/weft.aot" "-Xlog:aot*=off,cds*=off:stderr" -XX:TieredStopAtLevel=1 \
    --module weft.cli/weft.cli.WeftCommand "$@"
  ;;
esac
# A copy spends its time in the kernel, and on few cores the optimising compiler costs it more than it gains. So that
# compiler waits 40 times as long as usual, except for ciphers and digests, which only it makes fast.
if [ "$1" = copy ]; then
  soon=-XX:CompileCommand=CompileThresholdScaling
  exec "$bin/java" -XX:Tier4InvocationThreshold=200000 -XX:Tier4MinInvocationThreshold=24000 \
    -XX:Tier4CompileThreshold=600000 -XX:Tier4BackEdgeThreshold=1600000 -XX:CompileCommand=quiet \
    "$soon,com.sun.crypto.provider.*::*,0.02" "$soon,sun.security.provider.SHA2::*,0.02" \
    "$soon,sun.security.provider.DigestBase::*,0.02" --module weft.cli/weft.cli.WeftCommand "$@"
fi
exec "$bin/java" --module weft.cli/weft.cli.WeftCommand "$@"
