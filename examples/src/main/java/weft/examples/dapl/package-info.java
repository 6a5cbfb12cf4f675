/** Peers for DAPL's stock programs, over the scm provider. */
package weft.examples.dapl;
