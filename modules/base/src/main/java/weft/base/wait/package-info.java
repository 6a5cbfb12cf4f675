/** When a thread that has nothing to do spins, yields or sleeps. */
package weft.base.wait;
