/** {@code weft mpxyd}, and the private daemon that {@code weft perf} starts for itself. */
package weft.cli.mpxyd;
