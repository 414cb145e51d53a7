; The procedures that are implemented in Scheme: those that choose, fail or call other procedures.
; A program may redefine any of these names. The other definitions here still use the originals.

(define true #t)
(define false #f)
(define nil '())

(define (require condition) (if condition 'ok (amb)))

(define (an-element-of items)
  (if (null? items) (amb) (amb (car items) (an-element-of (cdr items)))))

(define (an-integer-starting-from n)
  (amb n (an-integer-starting-from (+ n 1))))

(define (an-integer-between low high)
  (if (> low high) (amb) (amb low (an-integer-between (+ low 1) high))))

(define (distinct? items)
  (or (null? items)
      (and (not (member (car items) (cdr items))) (distinct? (cdr items)))))

(define (square x) (* x x))
(define (inc n) (+ n 1))
(define (dec n) (- n 1))
(define 1+ inc)
(define 1- dec)
(define -1+ dec)
(define (xor a b) (if a (not b) b))

(define (prime? n)
  (and (> n 1)
       (let try ((d 2))
         (or (> (* d d) n) (and (> (remainder n d) 0) (try (+ d 1)))))))

(define (fold-left combine result items)
  (if (null? items) result (fold-left combine (combine result (car items)) (cdr items))))

(define (fold-right combine start items)
  (fold-left (lambda (result x) (combine x result)) start (reverse items)))

(define (filter keep? items)
  (reverse (fold-left (lambda (kept x) (if (keep? x) (cons x kept) kept)) '() items)))

(define (map f items . others)
  (let walk ((items items) (others others) (done '()))
    (cond ((or (null? items) (memq '() others)) (reverse done))
          ((null? others) (walk (cdr items) others (cons (f (car items)) done)))
          (else (walk (cdr items)
                      (map cdr others)
                      (cons (apply f (car items) (map car others)) done))))))

(define (for-each f . lists) (apply map f lists) (if #f #f))
