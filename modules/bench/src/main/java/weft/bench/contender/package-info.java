/** What can be measured: {@code weft perf}, rival products and floors. */
@NullMarked
package weft.bench.contender;

import org.jspecify.annotations.NullMarked;
