package weft.soak.control;

/** A failed check, which ends the soak. The message starts with the kind of failure. */
public final class SoakViolation extends RuntimeException {

    public SoakViolation(String message) {
        super(message);
    }
}
