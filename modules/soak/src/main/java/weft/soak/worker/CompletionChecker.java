package weft.soak.worker;

import weft.soak.control.SoakViolation;

/** Counts one endpoint's sends, or its receives, which must each complete once and in order. */
final class CompletionChecker {
    private final String operation;
    private int posted;
    private int completed;

    CompletionChecker(String operation) {
        this.operation = operation;
    }

    /** The number of the next operation to be posted. */
    int next() {
        return posted;
    }

    void onPosted() {
        posted++;
    }

    void onCompleted(int number) {
        if (number < completed || number >= posted) {
            throw new SoakViolation("completed twice: " + operation + " " + number + " was not pending");
        }
        if (number > completed) {
            throw new SoakViolation("never completed: " + operation + " " + completed + " was passed by " + number);
        }
        completed++;
    }

    int pending() {
        return posted - completed;
    }

    @Override
    public String toString() {
        return pending() + " of " + posted + " " + operation + "s pending";
    }
}
