/** Runs trials in alternating rounds, and files each sample under the distance between the cores. */
@NullMarked
package weft.bench.trial;

import org.jspecify.annotations.NullMarked;
