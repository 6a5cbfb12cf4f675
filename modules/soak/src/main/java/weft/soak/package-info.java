/** The supervising process. It starts the workers, injects a fault each round, and checks their failures and leaks. */
package weft.soak;
