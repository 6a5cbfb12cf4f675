/** The child processes and scratch directories of a run, which are removed however it ends. */
@NullMarked
package weft.bench.process;

import org.jspecify.annotations.NullMarked;
