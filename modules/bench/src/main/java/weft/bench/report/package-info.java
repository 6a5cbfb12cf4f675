/** The results of a benchmark run, their stored form, and the pages and charts that are generated from them. */
@NullMarked
package weft.bench.report;

import org.jspecify.annotations.NullMarked;
