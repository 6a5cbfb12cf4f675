/** {@code weft run}. */
package weft.cli.run;
