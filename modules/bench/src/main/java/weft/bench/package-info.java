/** Microbenchmarks, and the command that measures Weft beside its peers. */
@NullMarked
package weft.bench;

import org.jspecify.annotations.NullMarked;
