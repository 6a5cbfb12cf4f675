/** Ordinary programs that time themselves. A client prints each figure as {@code NAME VALUE}. */
package weft.dropin.programs.timed;
