/** The kinds of row in the report, each of which turns samples into an outcome. */
@NullMarked
package weft.bench.row;

import org.jspecify.annotations.NullMarked;
