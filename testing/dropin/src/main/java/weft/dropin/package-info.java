/** Runs ordinary programs in two processes, with and without {@code weft run}. */
package weft.dropin;
